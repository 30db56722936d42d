<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>idgen</groupId>
    <artifactId>id-gen-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../../clients/java</relativePath>
  </parent>
  <artifactId>id-gen-benches</artifactId>
  <description>The Java client beside CosId and a pooled sequence</description>
  <dependencies>
    <dependency>
      <groupId>idgen</groupId>
      <artifactId>id-gen-spring-boot-starter</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.hibernate.orm</groupId>
      <artifactId>hibernate-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
    </dependency>
    <dependency>
      <groupId>me.ahoo.cosid</groupId>
      <artifactId>cosid-jdbc</artifactId>
      <version>4.1.1</version>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>1.37</version>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-generator-annprocess</artifactId>
      <version>1.37</version>
    </dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- JMH generates code, which its makers answer for. -->
          <proc>full</proc>
          <compilerArgs combine.self="override"/>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
