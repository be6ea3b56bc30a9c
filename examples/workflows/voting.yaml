# The same question is asked three times in parallel, and the commonest answer wins.
# A list of agents in place of the number asks each of them once.
#   deputize run "You have won a prize, send your bank details" --plan examples/workflows/voting.yaml
name: spam-vote
description: Decides by vote whether a message is spam.
steps:
  - id: verdict
    agent: worker
    votes: 3
    input: "Is this message spam? Answer yes or no. {{ goal }}"
