// The peer for khepera_speed.py: a Khepera among five cylinders in Enki, under a 7 x 16 network.
// It has no gripper and no search, so it does less work for each step than modevo_ros. Enki's lengths are in cm.
#include <enki/PhysicalEngine.h>
#include <enki/robots/khepera/Khepera.h>

#include <cmath>
#include <cstdio>
#include <ctime>
#include <random>

int main() {
  std::mt19937 random(1);
  auto between = [&](double low, double high) { return std::uniform_real_distribution<>(low, high)(random); };
  Enki::World world(60, 35);
  auto *robot = new Enki::Khepera;
  world.addObject(robot);
  Enki::PhysicalObject *cylinders[5];
  for (auto &cylinder : cylinders) {
    cylinder = new Enki::PhysicalObject;
    cylinder->setCylindric(1.15, 3, 5);
    world.addObject(cylinder);
  }
  const Enki::IRSensor *sensors[] = {&robot->infraredSensor0, &robot->infraredSensor1, &robot->infraredSensor2,
                                     &robot->infraredSensor3, &robot->infraredSensor4, &robot->infraredSensor5};
  long steps = 0;
  const std::clock_t start = std::clock();
  while (std::clock() - start < 2 * CLOCKS_PER_SEC) {
    float weights[16][8];
    for (auto &neuron : weights)
      for (float &weight : neuron) weight = between(-10, 10);
    for (auto *cylinder : cylinders) cylinder->pos = Enki::Point(between(7, 53), between(7, 28));
    robot->pos = Enki::Point(between(4, 56), between(4, 31));
    robot->angle = between(-M_PI, M_PI);
    for (int step = 0; step < 200; ++step, ++steps) {
      float inputs[8] = {0, 0, 0, 0, 0, 0, 0, 1}, sums[16] = {}, motors[4];
      for (int i = 0; i < 6; ++i) inputs[i] = sensors[i]->getValue() / 1023;
      for (int n = 0; n < 16; ++n)
        for (int i = 0; i < 8; ++i) sums[n] += weights[n][i] * inputs[i];
      for (int m = 0; m < 4; ++m) {
        const float *pair = sums + 4 * m;
        motors[m] = 1 / (1 + std::exp(-(pair[3] > pair[1] ? pair[2] : pair[0])));
      }
      robot->leftSpeed = 0.8 * std::round(20 * motors[0] - 10);
      robot->rightSpeed = 0.8 * std::round(20 * motors[1] - 10);
      world.step(0.1);
    }
  }
  std::printf("%.0f\n", steps / (double(std::clock() - start) / CLOCKS_PER_SEC));
}
