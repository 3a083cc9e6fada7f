from setuptools import setup

setup(
    name="lmnet_ros",
    version="0.4.0",
    packages=["lmnet_ros"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/lmnet_ros"]),
        ("share/lmnet_ros", ["package.xml"]),
        ("share/lmnet_ros/launch", ["launch/lmnet.launch.xml"]),
    ],
    entry_points={"console_scripts": ["node = lmnet_ros.node:main"]},
)
