<!-- A robot's own launch file: a tracker for each of two cameras, and a follower on the front one. -->
<launch>
  <arg name="dock" description="The target file that the rear camera looks for."/>

  <!-- A group keeps one include's arguments from reaching the next. -->
  <group scoped="true">
    <include file="$(find-pkg-share condensation_ros)/launch/tracker.launch.py">
      <arg name="namespace" value="rear"/>
      <arg name="image" value="image_raw"/>
      <arg name="target" value="$(var dock)"/>
    </include>
  </group>
  <group scoped="true">
    <include file="$(find-pkg-share condensation_ros)/launch/tracker.launch.py">
      <arg name="namespace" value="front"/>
      <arg name="image" value="image_raw"/>
    </include>
  </group>

  <node pkg="condensation_ros" exec="follower.py">
    <remap from="condensation_tracker/offset" to="front/condensation_tracker/offset"/>
  </node>
</launch>
