// RUN: not tensel opt %s --inline 2>&1 | FileCheck %s

// Each level makes eight calls to the next.
func.func @main() {
  // CHECK: inline_growth.mlir:[[@LINE+1]]:3: error: 'func.call' would grow the program
  call @level0() : () -> ()
  return
}
func.func private @level0() {
  call @level1() : () -> ()  call @level1() : () -> ()
  call @level1() : () -> ()  call @level1() : () -> ()
  call @level1() : () -> ()  call @level1() : () -> ()
  call @level1() : () -> ()  call @level1() : () -> ()
  return
}
func.func private @level1() {
  call @level2() : () -> ()  call @level2() : () -> ()
  call @level2() : () -> ()  call @level2() : () -> ()
  call @level2() : () -> ()  call @level2() : () -> ()
  call @level2() : () -> ()  call @level2() : () -> ()
  return
}
func.func private @level2() {
  call @level3() : () -> ()  call @level3() : () -> ()
  call @level3() : () -> ()  call @level3() : () -> ()
  call @level3() : () -> ()  call @level3() : () -> ()
  call @level3() : () -> ()  call @level3() : () -> ()
  return
}
func.func private @level3() {
  call @level4() : () -> ()  call @level4() : () -> ()
  call @level4() : () -> ()  call @level4() : () -> ()
  call @level4() : () -> ()  call @level4() : () -> ()
  call @level4() : () -> ()  call @level4() : () -> ()
  return
}
func.func private @level4() {
  call @level5() : () -> ()  call @level5() : () -> ()
  call @level5() : () -> ()  call @level5() : () -> ()
  call @level5() : () -> ()  call @level5() : () -> ()
  call @level5() : () -> ()  call @level5() : () -> ()
  return
}
func.func private @level5() {
  call @level6() : () -> ()  call @level6() : () -> ()
  call @level6() : () -> ()  call @level6() : () -> ()
  call @level6() : () -> ()  call @level6() : () -> ()
  call @level6() : () -> ()  call @level6() : () -> ()
  return
}
func.func private @level6() {
  call @level7() : () -> ()  call @level7() : () -> ()
  call @level7() : () -> ()  call @level7() : () -> ()
  call @level7() : () -> ()  call @level7() : () -> ()
  call @level7() : () -> ()  call @level7() : () -> ()
  return
}
func.func private @level7() {
  call @level8() : () -> ()  call @level8() : () -> ()
  call @level8() : () -> ()  call @level8() : () -> ()
  call @level8() : () -> ()  call @level8() : () -> ()
  call @level8() : () -> ()  call @level8() : () -> ()
  return
}
func.func private @level8() {
  return
}
