"""Numbers that are facts about the thing on a page, wherever they stand: prices and measures."""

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


def has_price(text: str) -> bool:
    return bool(_PRICE.search(text))


def has_measure(text: str) -> bool:
    return bool(_MEASURE.search(text))
