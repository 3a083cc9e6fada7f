package org.lmnet;

import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.tensorflow.lite.Interpreter;

/** For test_android.py: MODEL FRAME WIDTH HEIGHT DEGREES OUT. The frame is NV21, in padded rows. */
public final class SaliencyOnFiles {
  public static void main(String[] given) throws Exception {
    ByteBuffer frame = ByteBuffer.wrap(Files.readAllBytes(Path.of(given[1])));
    int width = Integer.parseInt(given[2]), height = Integer.parseInt(given[3]);
    int row = frame.limit() * 2 / 3 / height;
    ByteBuffer[] planes = {
      frame.slice(), frame.position(row * height + 1).slice(), frame.position(row * height).slice()
    };
    int[] argb = Yuv.toArgb(planes, new int[] {row, row, 2}, width, height);
    try (Saliency saliency =
            new Saliency(Files.readAllBytes(Path.of(given[0])), new Interpreter.Options());
        DataOutputStream out = new DataOutputStream(new FileOutputStream(given[5]))) {
      saliency.find(new int[1], 1, 1, 0); // Nothing of it may stay behind.
      Saliency.Result found = saliency.find(argb, width, height, Integer.parseInt(given[4]));
      ByteBuffer floats = ByteBuffer.allocate(4 * (4 + found.map.length));
      floats.asFloatBuffer().put(new float[] {found.width, found.height, found.x, found.y}).put(found.map);
      out.write(floats.array());
    }
  }
}
