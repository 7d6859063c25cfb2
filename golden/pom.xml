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
  <artifactId>assay-golden</artifactId>
  <name>Assay golden</name>
  <description>Deciding right or wrong: the oracle, its bounds, and probes.</description>

  <dependencies>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-reference</artifactId>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-files</artifactId>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-harness</artifactId>
    </dependency>
    <!-- Only assay.golden.junit uses these two, and whoever uses that package has them. -->
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>assay</groupId>
      <artifactId>assay-simulator</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.ejml</groupId>
      <artifactId>ejml-ddense</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>own-jvms</id>
      <activation>
        <property>
          <name>!test</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>default-test</id>
                <configuration>
                  <excludes>
                    <exclude>**/AllocationTest.java</exclude>
                    <exclude>**/*$*</exclude>
                  </excludes>
                </configuration>
              </execution>
              <!-- The kernels must not have been compiled before this test mixes the JIT's profiles. -->
              <execution>
                <id>allocation</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <includes>
                    <include>**/AllocationTest.java</include>
                  </includes>
                  <argLine>${assay.test.jvm} -Xbatch</argLine>
                </configuration>
              </execution>
              <execution>
                <id>vectors-128</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <includes>
                    <include>**/TwinsTest.java</include>
                  </includes>
                  <argLine>${assay.test.jvm} -XX:MaxVectorSize=16 -Dassay.vectorBits=128</argLine>
                  <reportNameSuffix>128-bit</reportNameSuffix>
                </configuration>
              </execution>
              <execution>
                <id>vectors-256</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <includes>
                    <include>**/TwinsTest.java</include>
                  </includes>
                  <argLine>${assay.test.jvm} -XX:MaxVectorSize=32 -Dassay.vectorBits=256</argLine>
                  <reportNameSuffix>256-bit</reportNameSuffix>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
