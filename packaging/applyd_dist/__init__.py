"""Builds applyd for each platform, and packs it for each language. See docs/installing.md."""
