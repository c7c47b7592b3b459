LICENCES = 200_000


def test_the_native_image_is_small(images):
    """This one lacks the licence notices. tests/image checks the whole image, for arm64."""
    [image] = [each for each in images if "webhook-init" in each.name]

    assert image.size + LICENCES <= 12_000_000
    assert image.compressed_size + LICENCES // 4 <= 5_000_000
