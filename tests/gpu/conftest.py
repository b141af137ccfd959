import pytest

torch = pytest.importorskip("torch")


@pytest.fixture(params=["torch:cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return request.param
