"""Videos and ROS bags, read in place as frames. PyAV and rosbags are imported late."""
