<?xml version="1.0" encoding="UTF-8"?>
<!-- The cluster's own settings; its clients get others. -->
<configuration>
  <property>
    <name>fs.AbstractFileSystem.file.impl</name>
    <value>envspark.sandbox.QuickLocalFs</value>
  </property>
</configuration>
