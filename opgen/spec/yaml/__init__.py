"""From a file's bytes to YAML nodes that know their places. Nothing here knows a spec's keys."""
