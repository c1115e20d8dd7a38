<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of the newest Spark, for ContractIT. conda-forge gets a release later than Maven. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>org.envspark</groupId>
  <artifactId>envspark-newest-spark</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <properties>
    <!-- Raise this when Spark has a release. -->
    <spark.version>4.3.0</spark.version>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>${spark.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-streaming_2.13</artifactId>
      <version>${spark.version}</version>
    </dependency>
    <!-- A release has this among its jars. -->
    <dependency>
      <groupId>org.scala-lang</groupId>
      <artifactId>scala-compiler</artifactId>
      <version>2.13.17</version>
    </dependency>
  </dependencies>
</project>
