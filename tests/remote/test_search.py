import pytest

from deputize.search import Index

TEXTS = [
    "Forecasts the weather for a city",
    "bookFlight: reserves seats",
    "查询城市的天气预报",
    "预订酒店房间",
    "新幹線のチケットを予約します",
    "ตรวจสอบอัตราแลกเปลี่ยน",
    "Réserve un café",
    "Переводит документы",
    "환율을 조회합니다",
    "मौसम की जानकारी",
]


@pytest.mark.parametrize(
    ("query", "position"),
    [
        ("What is the forecast?", 0),
        ("ＷＥＡＴＨＥＲ", 0),
        ("booking flights", 1),
        ("北京明天天气怎么样", 2),
        ("帮我订一间房", 3),
        ("東京までのﾁｹｯﾄ", 4),
        ("อัตราแลกเปลี่ยนวันนี้", 5),
        ("CAFE", 6),
        ("ДОКУМЕНТЫ", 7),
        ("오늘 환율", 8),
        ("आज का मौसम", 9),
    ],
)
def test_any_script_is_searched(query, position):
    assert Index(TEXTS).search(query, 3)[0].position == position


@pytest.mark.parametrize("texts", [TEXTS, [], [""], ["the", "x"]])
@pytest.mark.parametrize("query", ["", "the of a", "zebra", "?!"])
def test_nothing_in_common_is_no_hit(texts, query):
    assert Index(texts).search(query, 5) == []
