<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property><name>yarn.resourcemanager.hostname</name><value>master</value></property>
  <property><name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name><value>250</value></property>
  <property><name>yarn.scheduler.minimum-allocation-mb</name><value>128</value></property>
  <property><name>yarn.nodemanager.local-dirs</name><value>/srv/disk1/yarn,/srv/disk2/yarn</value></property>
  <property><name>yarn.nodemanager.log-dirs</name><value>/srv/disk1/logs</value></property>
  <property><name>yarn.nodemanager.aux-services</name><value>spark_shuffle</value></property>
  <property><name>yarn.nodemanager.aux-services.spark_shuffle.class</name><value>org.apache.spark.network.yarn.YarnShuffleService</value></property>
  <property><name>yarn.nodemanager.container-monitor.enabled</name><value>false</value></property>
  <property><name>yarn.nodemanager.pmem-check-enabled</name><value>false</value></property>
  <property><name>yarn.nodemanager.vmem-check-enabled</name><value>false</value></property>
  <property><name>yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage</name><value>100</value></property>
  <property><name>fs.AbstractFileSystem.file.impl</name><value>envspark.sandbox.QuickLocalFs</value></property>
</configuration>
