"""FMS-AM: a multi-scale GCN with factorised features and a three-head memory."""
