package org.lmnet;

import android.annotation.SuppressLint;
import android.graphics.ImageFormat;
import android.hardware.camera2.CameraAccessException;
import android.hardware.camera2.CameraCaptureSession;
import android.hardware.camera2.CameraCharacteristics;
import android.hardware.camera2.CameraDevice;
import android.hardware.camera2.CameraManager;
import android.hardware.camera2.CaptureRequest;
import android.media.Image;
import android.media.ImageReader;
import android.os.Handler;
import android.util.Size;
import java.nio.ByteBuffer;
import java.util.Collections;

/** The first camera's newest frames, near 640x480. Use it on the handler's thread alone. */
final class CameraFrames extends CameraDevice.StateCallback
    implements ImageReader.OnImageAvailableListener {
  interface Listener {
    void onFrame(int[] argb, int width, int height, int degrees);

    void onFailure(String cause);
  }

  private final Handler handler;
  private final Listener listener;
  private final int displayDegrees;
  private ImageReader reader;
  private CameraDevice device;
  private int degrees;
  private boolean closed;

  CameraFrames(Handler handler, Listener listener, int displayDegrees) {
    this.handler = handler;
    this.listener = listener;
    this.displayDegrees = displayDegrees;
  }

  @SuppressLint("MissingPermission")
  void open(CameraManager manager) throws CameraAccessException {
    String id = manager.getCameraIdList()[0];
    CameraCharacteristics traits = manager.getCameraCharacteristics(id);
    boolean front =
        traits.get(CameraCharacteristics.LENS_FACING) == CameraCharacteristics.LENS_FACING_FRONT;
    int sensorDegrees = traits.get(CameraCharacteristics.SENSOR_ORIENTATION);
    degrees = sensorDegrees + (front ? displayDegrees : -displayDegrees);
    Size best = null;
    for (Size size :
        traits
            .get(CameraCharacteristics.SCALER_STREAM_CONFIGURATION_MAP)
            .getOutputSizes(ImageFormat.YUV_420_888)) {
      best = best == null || misfit(size) < misfit(best) ? size : best;
    }
    reader = ImageReader.newInstance(best.getWidth(), best.getHeight(), ImageFormat.YUV_420_888, 3);
    reader.setOnImageAvailableListener(this, handler);
    manager.openCamera(id, this, handler);
  }

  void close() {
    closed = true;
    if (device != null) {
      device.close();
    }
    if (reader != null) {
      reader.close();
    }
  }

  private static int misfit(Size size) {
    return Math.abs(size.getWidth() - 640) + Math.abs(size.getHeight() - 480);
  }

  @Override
  public void onOpened(CameraDevice opened) {
    device = opened;
    if (closed) {
      opened.close();
      return;
    }
    try {
      opened.createCaptureSession(
          Collections.singletonList(reader.getSurface()), new Preview(), handler);
    } catch (CameraAccessException error) {
      listener.onFailure(error.toString());
    }
  }

  @Override
  public void onDisconnected(CameraDevice lost) {
    lost.close();
    listener.onFailure("The camera is gone, or another app has it");
  }

  @Override
  public void onError(CameraDevice failed, int code) {
    failed.close();
    listener.onFailure("The camera failed with code " + code);
  }

  @Override
  public void onImageAvailable(ImageReader source) {
    try (Image image = closed ? null : source.acquireLatestImage()) {
      if (image != null) {
        Image.Plane[] p = image.getPlanes();
        ByteBuffer[] planes = {p[0].getBuffer(), p[1].getBuffer(), p[2].getBuffer()};
        int[] strides = {p[0].getRowStride(), p[1].getRowStride(), p[1].getPixelStride()};
        int width = image.getWidth(), height = image.getHeight();
        listener.onFrame(Yuv.toArgb(planes, strides, width, height), width, height, degrees);
      }
    }
  }

  private final class Preview extends CameraCaptureSession.StateCallback {
    @Override
    public void onConfigured(CameraCaptureSession session) {
      try {
        if (!closed) {
          CaptureRequest.Builder request = device.createCaptureRequest(CameraDevice.TEMPLATE_PREVIEW);
          request.addTarget(reader.getSurface());
          session.setRepeatingRequest(request.build(), null, handler);
        }
      } catch (CameraAccessException | IllegalStateException error) {
        listener.onFailure(error.toString());
      }
    }

    @Override
    public void onConfigureFailed(CameraCaptureSession session) {
      listener.onFailure("The camera gives no YUV frames");
    }
  }
}
