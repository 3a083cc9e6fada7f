<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android">
  <uses-permission android:name="android.permission.CAMERA"/>
  <uses-feature android:name="android.hardware.camera.any"/>

  <application android:label="lmnet" android:theme="@android:style/Theme.Material.NoActionBar">
    <uses-native-library android:name="libOpenCL.so" android:required="false"/>
    <activity android:name="org.lmnet.MainActivity" android:exported="true">
      <intent-filter>
        <action android:name="android.intent.action.MAIN"/>
        <category android:name="android.intent.category.LAUNCHER"/>
      </intent-filter>
    </activity>
  </application>
</manifest>
