"""Runs the digit classifier from Python, then quantizes it and compares the two. Needs only `pip install .`."""

from pathlib import Path

import numpy as np

import tensel

DIGITS = Path(__file__).resolve().parents[1] / "digits"


def main() -> None:
    model = tensel.load(DIGITS / "model.mlir")
    images = np.load(DIGITS / "samples.npz")["images"]
    print(model)

    # The batch size is open, so each new one is compiled as it arrives.
    digits, confidence = model(images)
    print(f"digits: {digits}, the least sure at {confidence.min():.0%}")
    print(f"the first alone: {model(images=images[:1])[0]}")

    tflite = tensel.quantize(model, samples=iter(images))
    small = tensel.load(tflite)
    agreeing = sum(small(image[None])[0][0] == digit for image, digit in zip(images, digits, strict=True))
    print(f"int8, in {len(tflite)} bytes: agrees on {agreeing} of {len(images)}")


if __name__ == "__main__":
    main()
