"""The methods that FMS-AM is compared with."""
