"""From a receiver's capture to what the amplifier put out, sample for sample."""
