"""Masks people's e-mail addresses, phone numbers, and card and bank numbers in an error's text."""

from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from bot.core.personal_data.addresses import mask_addresses
from bot.core.personal_data.numbers import mask_numbers


# The same cause is read from the database for every message that shows it.
@lru_cache(256)
def mask_personal_data(text: str) -> str:
    """Call it before the text is cut, as half a number cannot be recognised."""
    return mask_numbers(mask_addresses(text))


# A model's field that is masked as it is loaded, which covers what an earlier release stored unmasked.
MaskedText = Annotated[str, AfterValidator(mask_personal_data)]
