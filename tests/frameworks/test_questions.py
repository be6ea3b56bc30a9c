"""What a framework's question makes of a reply. This needs no framework."""

from deputize.adapters.questions import Ask
from deputize.schemas.questions import Reply


def fault(expects, text):
    return Ask.for_value("key", "Which?", expects).fault_in(Reply(question="q", text=text))


def test_a_reply_that_does_not_fit_is_told_which_field():
    expects = {"type": "object", "properties": {"count": {"type": "integer"}}}
    assert fault(expects, '{"count": 2}') == ""
    assert fault(expects, '{"count": "two"}') == "count: 'two' is not of type 'integer'"


def test_a_broken_schema_leaves_the_reply_to_the_framework():
    assert fault({"type": "STRING"}, "Oslo") == ""
