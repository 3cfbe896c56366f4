import re
from urllib.parse import urljoin, urlsplit

import pytest
from fastapi.responses import RedirectResponse
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import StepwiseError
from serving.auth.addresses import configured_origin, is_loopback, safe_return, subscriber

SITE, DOCS = "https://site.example", "https://docs.example"
PIECES = [
    *"/\\\t\n\r @:.?#%;\0。",
    "//",
    "https:",
    "http:",
    "javascript:",
    "other.example",
    DOCS,
    ":443",
    "%2f",
]


def where_a_browser_goes(location):
    """Browsers drop tabs and line ends, read a backslash as a slash, and take many slashes for two."""
    cleaned = re.sub(r"[\t\r\n]", "", location.strip()).replace("\\", "/")
    target = urlsplit(urljoin(f"{SITE}/login", re.sub(r"^/{2,}", "//", cleaned)))
    return f"{target.scheme}://{target.netloc.lower().removesuffix(':443')}"


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=6).map("".join))
def test_no_return_address_leads_elsewhere(target):
    allowed = safe_return(target, [DOCS])
    assert where_a_browser_goes(allowed) in (SITE, DOCS)
    assert where_a_browser_goes(RedirectResponse(allowed).headers["location"]) in (SITE, DOCS)


@given(
    st.from_regex(r"/[a-zé][a-z/-]*(\?[a-z=&%/:]*)?(#step-[0-9])?", fullmatch=True),
    st.sampled_from(["", DOCS]),
)
def test_ordinary_addresses_are_kept_whole(path, origin):
    assert safe_return(origin + path, [DOCS]) == origin + path


@pytest.mark.parametrize(
    "target",
    [
        "",
        "//a.example",
        "/\\a.example",
        "/\t/a.example",
        "a",
        f"{DOCS}.a.example",
        f"{DOCS}@a.example",
        f"{DOCS}:8443/",
        "http://docs.example/",
        "/" + "a" * 2000,
        "/\ud800",
    ],
)
def test_anything_else_becomes_the_front_page(target):
    assert safe_return(target, [DOCS]) == "/"


@pytest.mark.parametrize(
    "typed", ["https://docs.example", " HTTPS://Docs.Example/ ", "https://docs.example:443"]
)
def test_origins_are_spelled_as_browsers_send_them(typed):
    assert configured_origin("allowed_origins", typed) == DOCS


@pytest.mark.parametrize(
    "typed", ["*", "null", "docs.example", "https://*.example", f"{DOCS}/guide", "http://["]
)
def test_what_is_no_origin_is_refused(typed):
    with pytest.raises(StepwiseError, match="allowed_origins takes origins"):
        configured_origin("allowed_origins", typed)


def test_loopback_is_told_from_look_alikes():
    assert all(
        map(is_loopback, ["127.0.0.1", "::1", "[::1]", "LOCALHOST", "a.localhost", "::ffff:127.0.0.1"])
    )
    assert not any(
        map(is_loopback, ["", "0.0.0.0", "::", "localhost.example", "127.0.0.1.example", "192.0.2.1"])
    )


def test_one_ipv6_network_is_one_subscriber():
    assert (
        subscriber("2001:db8:0:1::5") == subscriber("2001:DB8:0:1:ffff::9") != subscriber("2001:db8:0:2::5")
    )
    assert subscriber("::ffff:192.0.2.1") == subscriber("192.0.2.1") != subscriber("::ffff:192.0.2.2")
