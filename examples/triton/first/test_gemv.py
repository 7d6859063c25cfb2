from gemv import gemv

import assay


def test_gemv():
    assay.fuzz(gemv, computes={"format": "dense", "dtype": "f16"}, requires="K % 64 == 0")
