from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "data" / "docs"
SHARED = ROOT.parent / "shared"
DEFECT_QUESTION = "불량 상품 반품은 며칠 이내에 신청해야 하나요?"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="../shared (real documents) is absent"
)
