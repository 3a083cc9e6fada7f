package org.lmnet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.tensorflow.lite.DataType;
import org.tensorflow.lite.Interpreter;

/**
 * Finds the main object with a saliency model from lmnet_tf. Copy this file into your app: it needs
 * only LiteRT's Interpreter. Make, use and close it on one thread, as the GPU delegate demands.
 */
public final class Saliency implements AutoCloseable {
  /** Probabilities over the whole upright picture, row by row, at the network's resolution. */
  public static final class Result {
    public final float[] map;
    public final int width, height;
    /** Where to grasp the largest object, as shares of the upright picture; NaN without one. */
    public float x = Float.NaN, y = Float.NaN;

    Result(int width, int height) {
      this.width = width;
      this.height = height;
      map = new float[width * height];
    }
  }

  private static final Pattern FRAMING =
      Pattern.compile("\\{\"format_version\": 1, [^{}]*\"framing\": \"(pad|stretch)\"");
  private static final float THRESHOLD = 0.5f, LEAST_AREA = 0.001f, ABOUT_AS_DEEP = 0.9f;
  private static final int MOST_SAMPLES = 4;

  private final Interpreter interpreter;
  private final ByteBuffer input, output;
  private final int inputWidth, inputHeight;
  private final boolean padded, eightBits;

  /** The model is the content of a .tflite file. Size, framing and precision are read from it. */
  public Saliency(byte[] model, Interpreter.Options options) {
    Matcher framing = FRAMING.matcher(new String(model, StandardCharsets.ISO_8859_1));
    if (!framing.find()) {
      throw new IllegalArgumentException("not a saliency model from lmnet_tf.export");
    }
    padded = framing.group(1).equals("pad");
    interpreter = new Interpreter(direct(model.length).put(model), options);
    inputHeight = interpreter.getInputTensor(0).shape()[1];
    inputWidth = interpreter.getInputTensor(0).shape()[2];
    eightBits = interpreter.getInputTensor(0).dataType() == DataType.UINT8;
    input = direct(interpreter.getInputTensor(0).numBytes());
    output = direct(interpreter.getOutputTensor(0).numBytes());
  }

  /** Takes ARGB pixels, row by row, that a clockwise turn by a multiple of 90 degrees rights. */
  public Result find(int[] argb, int width, int height, int degrees) {
    if (degrees % 90 != 0 || width < 1 || height < 1 || argb.length < (long) width * height) {
      throw new IllegalArgumentException("give width x height pixels, and a multiple of 90 degrees");
    }
    int turns = degrees / 90 & 3;
    int across = turns % 2 == 0 ? width : height, down = turns % 2 == 0 ? height : width;
    double scale = Math.min((double) inputWidth / across, (double) inputHeight / down);
    Result result =
        padded
            ? new Result(
                (int) Math.max(1, Math.rint(across * scale)),
                (int) Math.max(1, Math.rint(down * scale)))
            : new Result(inputWidth, inputHeight);
    int corner = new int[] {0, (height - 1) * width, height * width - 1, width - 1}[turns];
    int[] steps = {1, width, -1, -width};
    frame(
        argb,
        corner,
        taps(across, result.width, steps[-turns & 3]),
        taps(down, result.height, steps[1 - turns & 3]));

    input.rewind();
    output.rewind();
    interpreter.run(input, output);
    for (int cell = 0; cell < result.map.length; cell++) {
      result.map[cell] = output.getFloat(4 * (cell / result.width * inputWidth + cell % result.width));
    }
    locate(result, (float) across / result.width, (float) down / result.height);
    return result;
  }

  @Override
  public void close() {
    interpreter.close();
  }

  private static ByteBuffer direct(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  /** For each cell along one side, the offsets of the pixels that it averages. */
  private static int[][] taps(int pixels, int cells, int step) {
    int[][] taps = new int[cells][Math.min(MOST_SAMPLES, pixels / cells + 1)];
    for (int cell = 0; cell < cells; cell++) {
      for (int tap = 0; tap < taps[cell].length; tap++) {
        taps[cell][tap] = step * (int) ((cell + (tap + 0.5) / taps[cell].length) * pixels / cells);
      }
    }
    return taps;
  }

  private void frame(int[] argb, int corner, int[][] columns, int[][] rows) {
    float share = 1f / (columns[0].length * rows[0].length);
    input.rewind();
    for (int y = 0; y < inputHeight; y++) {
      for (int x = 0; x < inputWidth; x++) {
        long sums = 0; // Red, green and blue, 16 bits apart.
        if (y < rows.length && x < columns.length) {
          for (int row : rows[y]) {
            for (int column : columns[x]) {
              int pixel = argb[corner + row + column];
              sums += (pixel & 0xff0000L) << 16 | (pixel & 0xff00) << 8 | pixel & 0xff;
            }
          }
        }
        for (int shift = 32; shift >= 0; shift -= 16) {
          float level = (sums >> shift & 0xffff) * share;
          if (eightBits) {
            input.put((byte) (level + 0.5f));
          } else {
            input.putFloat(level);
          }
        }
      }
    }
  }

  /** As Python's inner_point: of the cells about as deep inside as any, the most central. */
  private static void locate(Result result, float cellWidth, float cellHeight) {
    int stride = result.width + 2, start = 0, end = 0, filled = 0;
    int[] around = {-1, -stride - 1, -stride, -stride + 1}, cells = new int[result.map.length];
    float[] depth = new float[stride * (result.height + 2)]; // It has a border of background.
    for (int cell = 0; cell < result.map.length; cell++) {
      depth[(cell / result.width + 1) * stride + cell % result.width + 1] =
          result.map[cell] > THRESHOLD ? -1 : 0;
    }
    for (int seed = 0; seed < depth.length; seed++) {
      if (depth[seed] < 0) {
        int first = filled;
        depth[cells[filled++] = seed] = Float.MAX_VALUE;
        for (int next = first; next < filled; next++) {
          for (int way = 0; way < 8; way++) {
            int beside = cells[next] + (way < 4 ? around[way] : -around[way - 4]);
            if (depth[beside] < 0) {
              depth[cells[filled++] = beside] = Float.MAX_VALUE;
            }
          }
        }
        if (filled - first > end - start) {
          start = first;
          end = filled;
        }
      }
    }
    if (end - start < LEAST_AREA * result.map.length) {
      return;
    }

    Arrays.sort(cells, start, end);
    float diagonal = (float) Math.hypot(cellWidth, cellHeight), deepest = 0;
    float[] lengths = {cellWidth, diagonal, cellHeight, diagonal};
    double centreX = 0, centreY = 0, nearest = Double.MAX_VALUE;
    for (int next = start; next < end; next++) {
      for (int way = 0; way < 4; way++) {
        int cell = cells[next];
        depth[cell] = Math.min(depth[cell], depth[cell + around[way]] + lengths[way]);
      }
    }
    for (int next = end - 1; next >= start; next--) {
      int cell = cells[next];
      for (int way = 0; way < 4; way++) {
        depth[cell] = Math.min(depth[cell], depth[cell - around[way]] + lengths[way]);
      }
      deepest = Math.max(deepest, depth[cell]);
      centreX += (double) (cell % stride) / (end - start);
      centreY += (double) (cell / stride) / (end - start);
    }
    for (int next = start; next < end; next++) {
      int x = cells[next] % stride, y = cells[next] / stride;
      double distance = Math.hypot((x - centreX) * cellWidth, (y - centreY) * cellHeight);
      if (depth[cells[next]] >= ABOUT_AS_DEEP * deepest && distance < nearest) {
        nearest = distance;
        result.x = (x - 0.5f) / result.width;
        result.y = (y - 0.5f) / result.height;
      }
    }
  }
}
