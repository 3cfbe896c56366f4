import itertools
from urllib.parse import urlencode

_numbers = itertools.count(1)


def visit_as_learner(page, site, path, **login):
    """Signs in as somebody new, and returns their id."""
    user = f"learner-{next(_numbers)}"
    page.goto(f"{site.url}/login?{urlencode({'user': user, 'returnTo': path, **login})}")
    return user


def visit_as_admin(page, site, path):
    return visit_as_learner(page, site, path, admin=1)


def done_button(page, step):
    return page.locator(f'[data-action="mark-done"][data-step="{step}"]')


def tab_to(page, target):
    for _ in range(120):
        page.keyboard.press("Tab")
        if target.evaluate("node => node === document.activeElement"):
            return
    raise AssertionError(f"The keyboard does not reach {target}.")
