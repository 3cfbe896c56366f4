from dataclasses import dataclass


@dataclass(frozen=True)
class User:
    """`id` is the `sub` claim; `hash` stands for it wherever an identity must not appear."""

    id: str
    hash: str
    email: str = ""
    given_name: str = ""
    family_name: str = ""
    is_admin: bool = False
    is_author: bool = False
    is_guest: bool = False
    # A guest can drop its cookie and be someone new, so its address is limited as well.
    address_hash: str | None = None
