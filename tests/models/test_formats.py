"""Reading a reply that the model is still writing."""

import pytest

from deputize.models.formats import FORMATS


@pytest.mark.parametrize(
    ("form", "reply", "answer"),
    [
        ("json", '```json\n{"answer": "Say \\"caf\\u00e9\\"\\nnow"}\n```', 'Say "café"\nnow'),
        ("json", '{"tool": "calculator", "arguments": {"answer": "6 * 7"}}', ""),
        ("hermes", "1 < 2, and a <b> is bold", "1 < 2, and a <b> is bold"),
        ("hermes", '<tool_call>{"name": "calculator"}</tool_call>', ""),
        ("hermes", "Done.<tool_response>invented</tool_response>", "Done."),
    ],
)
def test_an_unfinished_reply_shows_only_a_start_of_its_answer(form, reply, answer):
    shown = [FORMATS[form].answer_so_far(reply[:end]) for end in range(len(reply) + 1)]
    assert all(answer.startswith(each) for each in shown)
    assert shown[-1] == answer
