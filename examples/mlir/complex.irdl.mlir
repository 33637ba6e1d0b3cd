// Complex numbers over any one float type.
irdl.dialect @cmath {
  irdl.type @complex {
    %f32 = irdl.is f32
    %f64 = irdl.is f64
    %part = irdl.any_of(%f32, %f64)
    irdl.parameters(part: %part)
  }

  irdl.operation @make {
    %part = irdl.any
    %complex = irdl.parametric @cmath::@complex<%part>
    irdl.operands(re: %part, im: %part)
    irdl.results(z: %complex)
  }

  irdl.operation @mul {
    %part = irdl.any
    %complex = irdl.parametric @cmath::@complex<%part>
    irdl.operands(left: %complex, right: %complex)
    irdl.results(product: %complex)
  }

  irdl.operation @square {
    %part = irdl.any
    %complex = irdl.parametric @cmath::@complex<%part>
    irdl.operands(z: %complex)
    irdl.results(square: %complex)
  }

  irdl.operation @parts {
    %part = irdl.any
    %complex = irdl.parametric @cmath::@complex<%part>
    irdl.operands(z: %complex)
    irdl.results(re: %part, im: %part)
  }
}
