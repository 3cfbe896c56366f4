from dataclasses import dataclass

# A household or a small office shares one address.
GUESTS_PER_ADDRESS = 3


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

    @property
    def quotas(self) -> dict[str, int]:
        """Each hash that this user's requests count against, and how many users' limits it is given."""
        return {self.hash: 1} | ({self.address_hash: GUESTS_PER_ADDRESS} if self.address_hash else {})
