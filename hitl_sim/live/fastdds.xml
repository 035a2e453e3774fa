<?xml version="1.0" encoding="UTF-8"?>
<!-- Turns off the type lookup service of Fast DDS 3, which ROS does not need. In 3.2.2 its thread reads a list while
     discovery adds to it (TypeLookupManager::notify_callbacks), which now and then crashes a node as others join. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="hitl_sim" is_default_profile="true">
    <rtps>
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.type_propagation</name>
            <value>registration_only</value>
          </property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
</profiles>
