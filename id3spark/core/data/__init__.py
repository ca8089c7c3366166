"""From raw columns to small integer codes."""
