"""Finding and starting the user's Chromium or Chrome."""

import asyncio
import ipaddress
import os
import shutil
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.async_api import Browser, BrowserType, Error, ProxySettings

from crawler.errors import InputError
from crawler.render.jobs import BrowserSetup, Warn

_USUAL_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:/Program Files/Google/Chrome/Application/chrome.exe",
)
_NOWHERE = "https://localhost:0/"  # Chromium refuses this port without trying it.
_SWITCHES = (
    "--disable-background-networking",
    # These three services call Google in spite of it.
    f"--autofill-server-url={_NOWHERE}",
    f"--component-updater=url-source={_NOWHERE}",
    f"--gaia-url={_NOWHERE}",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--disable-quic",
    # Refusing each image instead would run its `onerror`, which often swaps the address for a placeholder's.
    # A page that names no encoding is UTF-8, as it is to our parser.
    "--blink-settings=imagesEnabled=false,defaultTextEncodingName=UTF-8",
    "--block-new-web-contents",
)
# A document that we hand over has no address, so Chromium takes it for public and bars it from the local network.
_NO_NETWORK_IS_LOCAL = "--ip-address-space-overrides=0.0.0.0/0=public,[::]/0=public"
_LAUNCH_LIMIT_MS = 60_000
_HOW_TO_INSTALL = (
    f"Install one with `sudo apt install chromium` or `{sys.executable} -m playwright install --with-deps chromium`, "
    "or give its path with --browser."
)


async def launch(chromium: BrowserType, setup: BrowserSetup, warn: Warn) -> Browser:
    executable = _find(setup.executable, chromium.executable_path)
    switches = [*_SWITCHES, _NO_NETWORK_IS_LOCAL] if await _is_local(setup.origin) else _SWITCHES

    async def attempt(*, sandbox: bool) -> Browser:
        return await chromium.launch(
            executable_path=executable,
            args=switches,
            ignore_default_args=["--disable-popup-blocking"],
            chromium_sandbox=sandbox,
            proxy=_proxy_settings(setup.proxy) if setup.proxy else None,
            handle_sigint=False,  # Ctrl-C is the crawl's to handle.
            timeout=_LAUNCH_LIMIT_MS,
        )

    try:
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # Chromium has no sandbox for root.
            return await attempt(sandbox=False)
        try:
            return await attempt(sandbox=True)
        except Error:
            browser = await attempt(sandbox=False)
            warn("sandbox", "Chromium's sandbox does not work on this system, so pages are rendered without it.")
            return browser
    except Error as error:
        raise InputError(f"The browser {executable} did not start ({first_line(error)}). {_HOW_TO_INSTALL}") from None


def first_line(error: Error) -> str:
    """Playwright's message without the log that follows it."""
    return error.message.partition("\n")[0]


def _find(chosen: str | None, playwrights_own: str) -> str:
    for name in [str(Path(chosen).expanduser())] if chosen else [*_USUAL_NAMES, playwrights_own]:
        if path := shutil.which(name):
            return path
    cause = f"--browser {chosen} is not a program" if chosen else "--render needs Chromium or Chrome, and found neither"
    raise InputError(f"{cause}. {_HOW_TO_INSTALL}")


async def _is_local(origin: str) -> bool:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(urlsplit(origin).hostname, None)
    except OSError:  # Only the proxy knows the name.
        return False
    return not any(ipaddress.ip_address(address[0]).is_global for *_, address in found)


def _proxy_settings(proxy: str) -> ProxySettings:
    parts = urlsplit(proxy)
    settings = ProxySettings(server=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
    if parts.username:
        settings.update({"username": unquote(parts.username), "password": unquote(parts.password or "")})
    return settings
