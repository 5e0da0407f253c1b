"""All that is TI's: boards, firmwares, the `.cfg` grammar and the packets."""
