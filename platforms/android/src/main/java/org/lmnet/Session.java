package org.lmnet;

import android.app.Activity;
import android.graphics.Bitmap;
import android.hardware.camera2.CameraManager;
import android.os.Handler;
import android.os.SystemClock;
import android.widget.ImageView;
import android.widget.TextView;
import java.io.DataInputStream;
import java.util.Locale;
import org.tensorflow.lite.Interpreter;
import org.tensorflow.lite.gpu.GpuDelegate;

/** The camera and the model, from `run` to `stop`. Both are worked on the handler's thread. */
final class Session implements Runnable, CameraFrames.Listener {
  private static final String MODEL = "lmnet-edge.tflite";

  private final Activity activity;
  private final Handler handler;
  private final ImageView picture;
  private final TextView status;
  private final boolean onGpu;
  private final CameraFrames camera;
  private GpuDelegate delegate;
  private Saliency saliency;
  private long lastFrame;
  private float period;

  Session(Activity activity, Handler handler, ImageView picture, TextView status, boolean onGpu) {
    this.activity = activity;
    this.handler = handler;
    this.picture = picture;
    this.status = status;
    this.onGpu = onGpu;
    int turns = activity.getWindowManager().getDefaultDisplay().getRotation();
    camera = new CameraFrames(handler, this, 90 * turns);
  }

  @Override
  public void run() {
    try (DataInputStream file = new DataInputStream(activity.getAssets().open(MODEL))) {
      byte[] model = new byte[file.available()];
      file.readFully(model);
      Interpreter.Options options = new Interpreter.Options();
      options.setNumThreads(Math.min(4, Runtime.getRuntime().availableProcessors()));
      if (onGpu) {
        options.addDelegate(delegate = new GpuDelegate());
      }
      saliency = new Saliency(model, options);
      camera.open(activity.getSystemService(CameraManager.class));
    } catch (Exception error) {
      onFailure(error.toString());
    }
  }

  void stop() {
    handler.post(
        new Runnable() {
          @Override
          public void run() {
            camera.close();
            if (saliency != null) {
              saliency.close();
            }
            if (delegate != null) {
              delegate.close();
            }
          }
        });
  }

  @Override
  public void onFrame(int[] argb, int width, int height, int degrees) {
    Bitmap drawn =
        Overlay.draw(argb, width, height, degrees, saliency.find(argb, width, height, degrees));
    long now = SystemClock.elapsedRealtime();
    if (lastFrame > 0) {
      period += (period == 0 ? 1 : 0.1f) * (now - lastFrame - period);
    }
    lastFrame = now;
    show(drawn, period == 0 ? "" : String.format(Locale.US, "%.0f frames/s", 1000 / period));
  }

  @Override
  public void onFailure(String cause) {
    show(null, cause);
  }

  private void show(final Bitmap drawn, final String text) {
    activity.runOnUiThread(
        new Runnable() {
          @Override
          public void run() {
            picture.setImageBitmap(drawn);
            status.setText(text);
          }
        });
  }
}
