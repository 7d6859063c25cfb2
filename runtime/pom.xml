<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>assay</groupId>
    <artifactId>assay-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>assay-runtime</artifactId>
  <name>Assay runtime</name>
  <description>CUDA's host API on a checking device, for programs that are run as they are.</description>

  <dependencies>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-ptx</artifactId>
    </dependency>
    <dependency>
      <groupId>io.airlift</groupId>
      <artifactId>aircompressor</artifactId>
      <version>2.0.3</version>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-simulator</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
