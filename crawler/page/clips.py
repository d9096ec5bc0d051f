"""The videos of a page, from its schema.org items, Open Graph tags, `<video>` elements and embedded players."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from msgspec.structs import astuple, replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page.dates import as_moment, parse_date, parse_duration
from crawler.page.facts import Clip
from crawler.page.items import Item, is_aside, nested_items, one_line, scalar, words
from crawler.urls.spelling import resolve

OPEN_GRAPH_VIDEO = ("og:video:secure_url", "og:video:url", "og:video")

_YOUTUBE = re.compile(
    r"https?://(?:(?:www\.|m\.)?youtube(?:-nocookie)?\.com/(?:(?P<player>embed/)|v/|shorts/|watch\?(?:[^&]*&)*?v=)"
    r"|youtu\.be/)(?!videoseries|live_stream)(?P<id>[\w-]+)"
)
_VIMEO = re.compile(r"https?://(?:(?P<player>player\.)|www\.)?vimeo\.com/(?:video/)?(?P<id>\d+)(?=/?$|/?\?)")
_APARAT = re.compile(
    r"https?://(?:www\.)?aparat\.com/(?:(?P<player>video/video/embed/videohash/)|embed/|v/)(?P<id>\w+)"
)
_HOSTS = {
    _YOUTUBE: "https://www.youtube.com/embed/{}",
    _VIMEO: "https://player.vimeo.com/video/{}",
    _APARAT: "https://www.aparat.com/video/video/embed/videohash/{}/vt/frame",
}
_MEDIA_FILE = re.compile(r"[^?]*\.(?:mp4|m4v|webm|og[gv]|mov|mkv|avi|wmv|mpe?g|3g[p2]|m3u8?)(?:\?|$)", re.IGNORECASE)
_STOCK_TITLE = re.compile(r"(?:embedded )?(?:youtube|vimeo)?[ -]?(?:video)? ?(?:player)?", re.IGNORECASE)
_BACKGROUND_PLAYER = re.compile(r"[?&]background=(?:1|true)|^(?=.*[?&]muted?=(?:1|true))(?=.*[?&]loop=(?:1|true))")


class _Mention(NamedTuple):
    """One description of a video."""

    clip: Clip
    other_files: tuple[str, ...] = ()  # The same video in other formats.


def find_clips(
    tree: LexborHTMLParser, meta: Mapping[str, str], items: list[Item], *, base: str, title: str
) -> tuple[Clip, ...]:
    """One clip for each video, however often the page describes it."""
    declared = [_Mention(_from_item(item, base)) for item in nested_items(items, "VideoObject")]
    shared = list(_from_open_graph(meta, base))
    shown = [*_from_video_elements(tree, base), *_from_players(tree, base)]
    if not (declared or shared or shown):
        return ()
    clips = [clip for clip in _merged(chain(declared, shared, shown)) if clip != Clip()]
    if len(clips) == 2 and not (clips[0].media or clips[0].player):
        clips = [_filled(*clips)]  # A description with no address is that of the page's only video.
    if shared:
        # Open Graph's picture and words are the page's, so they yield to what the video's own element says.
        named = _names(shared[0])
        card = Clip(title=one_line(meta.get("og:title", "")), thumbnail=_address(meta.get("og:image"), base))
        clips = [_filled(clip, card) if len(clips) == 1 or named & _names(_Mention(clip)) else clip for clip in clips]
    elif len(clips) == 1 and clips[0].player and not _YOUTUBE.match(clips[0].player):
        # Only YouTube's pictures can be told from a player's address. That of a page about one video will do.
        clips = [_filled(clips[0], Clip(thumbnail=_address(meta.get("og:image"), base)))]
    description = one_line(meta.get("description") or meta.get("og:description", ""))
    return tuple(_completed(clip, one_line(title), description) for clip in clips)


def _from_item(item: Item, base: str) -> Clip:
    def address(*names: str) -> str:
        value = next(filter(None, map(item.get, names)), None)
        return _address(scalar(value, "contentUrl", "url").replace("&amp;", "&"), base)

    media, player = address("contentUrl", "contentURL"), address("embedUrl", "embedURL")
    if hosted := _player_of(media):
        media, player = "", player or hosted
    published = parse_date(scalar(item.get("uploadDate") or item.get("datePublished")))
    return Clip(
        title=words(item.get("name") or item.get("headline")),
        description=words(item.get("description")),
        thumbnail=address("thumbnailUrl", "thumbnailURL", "thumbnail", "image"),
        media=media,
        player=_player_of(player) or player or ("" if media else _player_of(address("url"))),
        duration_s=parse_duration(scalar(item.get("duration"))),
        published=as_moment(published) if published else None,
    )


def _from_open_graph(meta: Mapping[str, str], base: str) -> Iterator[_Mention]:
    addresses = [address for name in OPEN_GRAPH_VIDEO if (address := _address(meta.get(name), base))]
    if not addresses:
        return
    address = addresses[0]
    hosted = _player_of(address)
    is_file = not hosted and (_MEDIA_FILE.match(address) or meta.get("og:video:type", "").startswith("video/"))
    published = parse_date(meta.get("video:release_date") or meta.get("og:video:release_date", ""))
    clip = Clip(
        media=address if is_file else "",
        player="" if is_file else hosted or address,
        duration_s=parse_duration(meta.get("video:duration") or meta.get("og:video:duration", "")),
        published=as_moment(published) if published else None,
    )
    yield _Mention(clip, tuple(addresses))


def _from_video_elements(tree: LexborHTMLParser, base: str) -> Iterator[_Mention]:
    for video in tree.tags("video"):
        attributes = video.attributes
        unattended = "controls" not in attributes and ("loop" in attributes or "autoplay" in attributes)
        if ("muted" in attributes and unattended) or is_aside(video):
            continue
        holders = (video, *(child for child in video.iter() if child.tag == "source"))
        files = tuple(address for holder in holders for address in _sources(holder, base))
        poster = _address(attributes.get("poster") or attributes.get("data-poster"), base)
        if files or poster:
            media = files[0] if files else ""
            hosted = _player_of(media)
            clip = Clip(title=_label(video), thumbnail=poster, media="" if hosted else media, player=hosted)
            yield _Mention(clip, files)


def _from_players(tree: LexborHTMLParser, base: str) -> Iterator[_Mention]:
    for frame in tree.css("iframe, script[src*='aparat.com/']"):  # Aparat's script puts a frame in its place.
        player = next(filter(None, map(_player_of, _sources(frame, base))), "")
        if player and not _BACKGROUND_PLAYER.search(player) and not is_aside(frame):
            yield _Mention(Clip(title=_label(frame), player=player))


def _sources(node: LexborNode, base: str) -> Iterator[str]:
    return filter(None, (_address(node.attrs.get(name), base) for name in ("data-src", "data-lazy-src", "src")))


def _label(node: LexborNode) -> str:
    label = one_line(node.attrs.get("title") or node.attrs.get("aria-label") or "")
    return "" if _STOCK_TITLE.fullmatch(label) else label


def _address(href: str | None, base: str) -> str:
    return (resolve(href, base) or "") if href and not href.isspace() else ""


def _player_of(address: str) -> str:
    """The embed URL for any address of a video on a host that we know; else nothing."""
    if not (match := _hosted(address)):
        return ""
    return address if match["player"] else _HOSTS[match.re].format(match["id"])


def _hosted(address: str) -> re.Match[str] | None:
    return next(filter(None, (host.match(address) for host in _HOSTS)), None)


def _names(mention: _Mention) -> set[str]:
    """What identifies a video, whatever the scheme and the player's options."""
    addresses = filter(None, (mention.clip.media, mention.clip.player, *mention.other_files))
    return {hosted["id"] if (hosted := _hosted(address)) else address.partition(":")[2] for address in addresses}


def _merged(mentions: Iterable[_Mention]) -> list[Clip]:
    clips: list[Clip] = []
    by_name: dict[str, int] = {}
    by_looks: dict[str, int] = {}
    for mention in mentions:
        clip, names = mention.clip, _names(mention)
        looks = [look for look in (clip.thumbnail, clip.title) if look]
        same = [by_name[name] for name in names if name in by_name]
        # Different videos can share a poster or a title, so those count only when the addresses allow it.
        same = same or [by_looks[look] for look in looks if look in by_looks and _fit(clips[by_looks[look]], clip)]
        index = min(same, default=len(clips))
        if same:
            clips[index] = _filled(clips[index], clip)
        else:
            clips.append(clip)
        by_name |= dict.fromkeys(names, index)
        by_looks |= dict.fromkeys(looks, index)
    return clips


def _fit(one: Clip, other: Clip) -> bool:
    return not ((one.media and other.media) or (one.player and other.player))


def _filled(clip: Clip, fallback: Clip) -> Clip:
    return Clip(*(own or other for own, other in zip(astuple(clip), astuple(fallback), strict=True)))


def _completed(clip: Clip, page_title: str, page_description: str) -> Clip:
    if not clip.thumbnail and (youtube := _YOUTUBE.match(clip.player)):
        clip = replace(clip, thumbnail=f"https://i.ytimg.com/vi/{youtube['id']}/hqdefault.jpg")
    title = clip.title or page_title
    return _filled(clip, Clip(title=title, description=page_description or title))
