"""What a number is, by the words beside it: a price or a measure, which are facts, or an age or a count of views."""

import re

_SIGNS = "$¢-¥֏؋৳฿៛₠-⃀﷼＄￥円元圆원"
_NAMES = (
    "تومان|تومن|ریال|ريال|درهم|دينار|دینار|دلار|دولار|یورو|افغانی|جنيه|ر\\.س|د\\.إ|руб|грн|лв|تـومان"
    "|(?:kr|zł|Kč|Ft|lei|TL|Rs|Rp|RM|Fr|đ|euros?|dollars?|pounds?|(?!GMT|UTC|[CEMPW][ESD]T|JAN|FEB|MAR|APR|MAY|JUN"
    "|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]{3})(?![A-Za-z])"
)
_PRICE = re.compile(
    rf"\d(?:[.,]-)?\)? ?(?:هزار |میلیون )?(?:[{_SIGNS}]|{_NAMES})|(?:[{_SIGNS}]|(?<![A-Za-z])(?:{_NAMES})\.?) ?\d"
)
_MEASURE = re.compile(
    r"\d ?(?:[mµk]?g|m?l|[mck]m|[MGT]B|k?W|mAh|V|oz|lbs?|°[CF]|گرم|کیلوگرم|میلی‌گرم|سانتی‌متر|متر|لیتر)\b"
)
# A sum without its currency, a version, a share, a date, a time of day or a telephone number. No counter looks so.
_FIGURE = re.compile(r"\d[.,٫]\d\d(?!\d)|\d[.,٬][0۰٠]{3}|\d\.\d+\.\d\d?(?!\d)|\d ?[%٪]|\d[-/:]\d\d|\d{7}")
_COUNTER_NAME = re.compile(r"(?i)(?:page ?)?(?:views|hits|visits|reads|likes|downloads)\W*|(?:تعداد )?بازدید(?:ها)?\W*")
# For sites too small to learn from: clocks, ages, counters, who is online, the © year and a page's making time.
_AGE = r"(?:\d+|an?) (?:sec|min|hour|day|week|month|year)[a-z]*"
_CHANGES_BY_ITSELF = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?"
    r"|\b(?:[Yy]esterday|[Tt]oday|just now|دیروز|امروز)(?=\W*$| at | ساعت)"
    r"|(?:[Oo]nline(?: now| users| members)?|آنلاین|[Bb]rowsing this \w+) ?:(?!.*[.!?؟](?: |$)).*"
    r"|\d+ (?:\w+ )?(?:online|آنلاین)\b"
    rf"|\b(?:(?:about|over|almost|less than) )?(?:{_AGE},? ){{1,3}}ago\b"
    r"|\d+ (?:ثانیه|دقیقه|ساعت|روز|هفته|ماه|سال) (?:پیش|قبل)"
    r"|\d[\d,.]*[kKM]? (?:views|بازدید)|(?:بازدید|[Vv]iews|Hits) ?: ?[\d,]+|(?<=©) ?(?:\d{4} ?[-–] ?)?\d{4}"
    rf"|(?:ted|red|ded|ilt|ved) in \d[\d.,]* ?m?s[a-z]*|(?<=[Dd]ue in ){_AGE}"
)


def has_price(text: str) -> bool:
    return bool(_PRICE.search(text))


def has_measure(text: str) -> bool:
    return bool(_MEASURE.search(text))


def has_figure(text: str) -> bool:
    return bool(_FIGURE.search(text))


def names_a_counter(text: str) -> bool:
    return bool(_COUNTER_NAME.fullmatch(text))


def without_clocks(text: str) -> str:
    return _CHANGES_BY_ITSELF.sub("", text)
