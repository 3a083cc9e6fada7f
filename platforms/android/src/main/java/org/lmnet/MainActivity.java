package org.lmnet;

import android.Manifest;
import android.app.Activity;
import android.content.pm.PackageManager;
import android.os.Bundle;
import android.os.Handler;
import android.os.HandlerThread;
import android.widget.CompoundButton;
import android.widget.ImageView;
import android.widget.LinearLayout;
import android.widget.Switch;
import android.widget.TextView;

/** The live picture, the frame rate, and a switch for the GPU. */
public final class MainActivity extends Activity implements CompoundButton.OnCheckedChangeListener {
  // It outlives the activity, because a camera can still open, and must be closed, after that ends.
  private static final HandlerThread WORKER = new HandlerThread("lmnet");

  static {
    WORKER.start();
  }

  private ImageView picture;
  private TextView status;
  private Switch gpu;
  private Session session;

  @Override
  protected void onCreate(Bundle saved) {
    super.onCreate(saved);
    LinearLayout column = new LinearLayout(this);
    column.setOrientation(LinearLayout.VERTICAL);
    column.setFitsSystemWindows(true);
    column.setKeepScreenOn(true);
    column.addView(picture = new ImageView(this), new LinearLayout.LayoutParams(-1, 0, 1));
    column.addView(status = new TextView(this));
    column.addView(gpu = new Switch(this));
    gpu.setId(android.R.id.toggle);
    gpu.setText("GPU delegate");
    gpu.setOnCheckedChangeListener(this);
    setContentView(column);
    if (!mayLook() && saved == null) {
      requestPermissions(new String[] {Manifest.permission.CAMERA}, 0);
    }
  }

  private boolean mayLook() {
    return checkSelfPermission(Manifest.permission.CAMERA) == PackageManager.PERMISSION_GRANTED;
  }

  private void start() {
    Handler handler = new Handler(WORKER.getLooper());
    handler.post(session = new Session(this, handler, picture, status, gpu.isChecked()));
  }

  @Override
  protected void onResume() {
    super.onResume();
    if (mayLook()) {
      start();
    } else {
      status.setText("Allow the camera in this app's settings");
    }
  }

  @Override
  protected void onPause() {
    if (session != null) {
      session.stop();
      session = null;
    }
    super.onPause();
  }

  @Override
  public void onCheckedChanged(CompoundButton button, boolean checked) {
    if (session != null) {
      session.stop();
      start();
    }
  }
}
