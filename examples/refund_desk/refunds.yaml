# yaml-language-server: $schema=../../docs/schemas/plan.json
name: refund-desk
description: Sorts support tickets, pays the refunds that are due, and mails a report.
inputs:
  tickets: {type: rows, description: "New tickets, each with an id, an amount and a text."}
steps:
  - id: take
    agent: clerk
    tool: shop__take_tickets
    arguments: {new: "{{ inputs.tickets }}"}

  # The only step with a model. It sees a ticket's text, and has no say in any amount.
  - id: sort
    agent: clerk
    for_each: "{{ steps.take.data }}"
    input: "{{ item.text }}"
    on_error: continue

  # Each of sort's results has the ticket as `item`, and its kind as `output`.
  - id: small
    agent: clerk
    for_each: "{{ steps.sort.results }}"
    when:
      - {value: "{{ item.output }}", equals: refund}
      - {value: "{{ item.item.amount }}", at_most: 100}
    tool: shop__refund
    arguments: &refund
      ticket: "{{ item.item.id }}"
      amount: "{{ item.item.amount }}"
      reason: "{{ item.item.text }}"
    on_error: continue

  - id: large
    agent: clerk
    for_each: "{{ steps.sort.results }}"
    when:
      - {value: "{{ item.output }}", equals: refund}
      - {value: "{{ item.item.amount }}", above: 100}
    approve: each
    approver: managers
    approval_timeout: 86400
    tool: shop__refund
    arguments: *refund
    on_error: continue

  - id: report
    agent: clerk
    tool: write_report
    arguments:
      sorted_tickets: "{{ steps.sort.results }}"
      paid: ["{{ steps.small.data }}", "{{ steps.large.data }}"]
      errors: ["{{ steps.sort.errors }}", "{{ steps.small.errors }}", "{{ steps.large.errors }}"]

  - id: mail
    agent: clerk
    tool: shop__mail_report
    arguments: {text: "{{ steps.report.text }}"}
answer: "{{ steps.report.text }}"
