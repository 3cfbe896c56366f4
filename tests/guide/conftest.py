from itertools import count

import pytest

from tests.guide.content import catalog_of, parsed


@pytest.fixture
def publish(tmp_path):
    numbers = count()
    return lambda tutorials, *edges, **files: catalog_of(
        parsed(tmp_path / str(next(numbers)), tutorials, **files)[0], *edges
    )
