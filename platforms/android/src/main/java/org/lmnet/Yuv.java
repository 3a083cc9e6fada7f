package org.lmnet;

import java.nio.ByteBuffer;

/** Converts Camera2's YUV_420_888, which is full-range BT.601, whatever its planes' strides. */
final class Yuv {
  private Yuv() {}

  /** The planes are Y, U and V. Strides are Y's row, and the chroma's row and pixel. */
  static int[] toArgb(ByteBuffer[] planes, int[] strides, int width, int height) {
    int[] argb = new int[width * height];
    for (int y = 0; y < height; y++) {
      for (int x = 0; x < width; x++) {
        int chroma = y / 2 * strides[1] + x / 2 * strides[2];
        float luma = (planes[0].get(y * strides[0] + x) & 255) + 0.5f;
        int u = (planes[1].get(chroma) & 255) - 128, v = (planes[2].get(chroma) & 255) - 128;
        argb[y * width + x] =
            0xff000000
                | level(luma + 1.402f * v) << 16
                | level(luma - 0.344f * u - 0.714f * v) << 8
                | level(luma + 1.772f * u);
      }
    }
    return argb;
  }

  private static int level(float value) {
    return Math.max(0, Math.min(255, (int) value));
  }
}
