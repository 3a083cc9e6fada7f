package org.lmnet;

import android.graphics.Bitmap;
import android.graphics.Canvas;
import android.graphics.Color;
import android.graphics.Matrix;
import android.graphics.Paint;
import android.graphics.Rect;

/** Draws a frame upright, with its mask and its point. */
final class Overlay {
  private static final int TINT = 0x7300ff78;

  private Overlay() {}

  static Bitmap draw(int[] argb, int width, int height, int degrees, Saliency.Result found) {
    boolean sideways = degrees % 180 != 0;
    int across = sideways ? height : width, down = sideways ? width : height;
    Bitmap upright = Bitmap.createBitmap(across, down, Bitmap.Config.ARGB_8888);
    Canvas canvas = new Canvas(upright);
    Paint paint = new Paint(Paint.ANTI_ALIAS_FLAG | Paint.FILTER_BITMAP_FLAG);
    Matrix turn = new Matrix();
    turn.setRotate(degrees, width / 2f, height / 2f);
    turn.postTranslate((across - width) / 2f, (down - height) / 2f);
    canvas.drawBitmap(Bitmap.createBitmap(argb, width, height, Bitmap.Config.ARGB_8888), turn, null);

    int[] tints = new int[found.map.length];
    for (int cell = 0; cell < tints.length; cell++) {
      tints[cell] = found.map[cell] > 0.5f ? TINT : Color.TRANSPARENT;
    }
    Bitmap mask = Bitmap.createBitmap(tints, found.width, found.height, Bitmap.Config.ARGB_8888);
    canvas.drawBitmap(mask, null, new Rect(0, 0, across, down), paint);
    if (!Float.isNaN(found.x)) {
      canvas.drawCircle(found.x * across, found.y * down, 8, paint);
      paint.setColor(Color.WHITE);
      canvas.drawCircle(found.x * across, found.y * down, 5, paint);
    }
    return upright;
  }
}
