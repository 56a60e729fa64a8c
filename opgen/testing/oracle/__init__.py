"""What a result should be, by the spec's reference, and how far a given one is from that."""
