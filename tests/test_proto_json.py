"""Our JSON for A2A's messages is the JSON that protobuf writes."""

from a2a.compat.v0_3 import a2a_v0_3_pb2 as old
from a2a.types import a2a_pb2 as pb
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.json_format import MessageToDict, ParseDict
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import from_json, to_json

from deputize.protocol import to_dict

WRITTEN = [
    pb.StreamResponse,
    pb.Task,
    pb.SendMessageRequest,
    pb.GetTaskRequest,
    pb.CancelTaskRequest,
    pb.SubscribeToTaskRequest,
    pb.ListTasksRequest,
    old.SendMessageRequest,
]
TEXT = st.text(max_size=4)
VALUE = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
WELL_KNOWN = {
    "google.protobuf.Value": VALUE,
    "google.protobuf.Struct": st.dictionaries(TEXT, VALUE, max_size=2),
    "google.protobuf.Timestamp": st.datetimes().map(lambda at: f"{at.isoformat()}Z"),
}
# A field of any other type is a KeyError here, and needs a converter.
SCALARS = {
    FieldDescriptor.TYPE_STRING: TEXT,
    FieldDescriptor.TYPE_BYTES: st.sampled_from(["", "AA==", "+/+/"]),
    FieldDescriptor.TYPE_BOOL: st.booleans(),
    FieldDescriptor.TYPE_INT32: st.integers(-(2**31), 2**31 - 1),
    FieldDescriptor.TYPE_ENUM: st.integers(0, 12),
}


def json_for(descriptor):
    def value_for(field):
        one = json_for(field.message_type) if field.message_type else SCALARS[field.type]
        return st.lists(one, max_size=2) if field.is_repeated else one

    def one_of_each_choice(chosen):
        for choice in descriptor.oneofs:
            for field in [each for each in choice.fields if each.json_name in chosen][1:]:
                del chosen[field.json_name]
        return chosen

    if descriptor.full_name in WELL_KNOWN:
        return WELL_KNOWN[descriptor.full_name]
    fields = {field.json_name: value_for(field) for field in descriptor.fields}
    return st.fixed_dictionaries({}, optional=fields).map(one_of_each_choice)


def messages_of(kind):
    return json_for(kind.DESCRIPTOR).map(lambda fields: ParseDict(fields, kind()))


@settings(max_examples=200)
@given(st.one_of(*map(messages_of, WRITTEN)))
def test_every_field_is_written_as_protobuf_writes_it(message):
    assert from_json(to_json(to_dict(message))) == MessageToDict(message)


def test_a_whole_number_has_no_fraction():
    part = ParseDict({"data": [42, 0.5, 1e300]}, pb.Part())
    assert to_json(to_dict(part)) == b'{"data":[42,0.5,1e+300]}'


def test_two_messages_with_one_id_are_not_taken_for_each_other():
    history = [pb.Message(message_id="m", parts=[pb.Part(text=text)]) for text in ("a", "b" * 9999)]
    task = pb.Task(history=[*history, pb.Message(message_id="m")])
    assert to_dict(task) == to_dict(task) == MessageToDict(task)
