"""The MindRecord format, which docs/mindrecord.md describes. It is imported when first used."""
