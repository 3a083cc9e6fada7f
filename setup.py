from setuptools import find_packages, setup

TRAIN = [
    "fast-simplification",
    "huggingface_hub",
    "importlib_resources",  # tensorflow-datasets needs it and does not say so.
    "keras>=3.16,<4",
    "matplotlib>=3.6",
    "mujoco>=4.2",
    "numpy<2.6",  # TensorFlow 2.22 fails to import with 2.6, and does not say so.
    "py-cpuinfo",
    "safetensors",
    "scipy",
    "tensorboard",
    "tensorflow>=2.22,<2.23",
    "tensorflow-datasets>=4.9.10,<5",
    "trimesh>=4",
]

setup(
    name="lmnet_tf",
    version="0.4.0",
    description="Salient object detection for robots: Keras training, TFLite inference",
    # Boards and ROS 2 bring their own, older Python. LiteRT has no build for 3.15.
    python_requires=">=3.10,<3.15",
    packages=find_packages(include=["lmnet_tf", "lmnet_tf.*"]),
    package_data={"lmnet_tf": ["py.typed", "samples/*", "samples/bin/*", "weights/*"]},
    include_package_data=False,
    install_requires=[
        "absl-py>=2.0",
        "ai-edge-litert>=2.1",
        "av>=17.1,<18; python_version < '3.11'",
        "av>=19; python_version >= '3.11'",
        "filelock>=3.12",
        "flatbuffers>=24",
        "isal>=1.7",
        "lap>=0.5.12",
        "numpy>=1.23.2",
        "opencv-python-headless>=4.11",
        "pillow>=11.3",
        "platformdirs>=3",
        "pooch>=1.8",
        "pycocotools>=2.0.9",
        "psutil; sys_platform == 'win32'",
        "pyyaml>=5.4",
        "tqdm>=4.60",
    ],
    extras_require={
        "bags": ["rosbags>=0.11"],
        "heic": ["pillow-heif"],
        "train": TRAIN,
        "cuda": [*TRAIN, "tensorflow[and-cuda]; sys_platform == 'linux'"],
        "dev": [
            "hypothesis",
            "mypy",
            "onnxruntime",
            "pytest",
            "pytest-xdist",
            "ruff",
            "scikit-image",
            "scikit-learn",
            "tifffile",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": ["lmnet = lmnet_tf.__main__:main"]},
)
