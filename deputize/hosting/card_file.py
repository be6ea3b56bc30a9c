"""The card that an author gives with `--card`."""

from pathlib import Path

from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import ParseDict

from deputize.yaml_file import YamlFile


def read_card(path: Path) -> pb.AgentCard:
    card = ParseDict(YamlFile(path).data, pb.AgentCard(), ignore_unknown_fields=True)
    for skill in card.skills:
        skill.ClearField("security_requirements")
    return card
