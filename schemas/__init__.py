"""JSON Schemas (2020-12) for the formats that skillspec reads and writes."""
